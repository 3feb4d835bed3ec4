"""One-use stand-ins for the token, for addresses that end up in a browser's history."""

from __future__ import annotations

import hmac
import secrets
import time

LIFE_S = 600


def _signed(token: str, issued_ms: str, nonce: str) -> str:
    claim = f"{issued_ms}.{nonce}"
    return f"{claim}.{hmac.digest(token.encode(), claim.encode(), 'sha256').hex()}"


def make_ticket(token: str) -> str:
    """`hello` takes it once in place of the token, and then answers with the token."""
    return _signed(token, str(time.time_ns() // 10**6), secrets.token_hex(8))


class TicketDesk:
    """The daemon's side."""

    def __init__(self, token: str) -> None:
        self._token = token
        self._opened_ms = time.time_ns() // 10**6  # an earlier daemon may have taken older ones
        self._used: dict[str, int] = {}

    def redeem(self, ticket: str) -> bool:
        if not ticket.isascii() or ticket.count(".") != 2:
            return False
        issued_ms, nonce, _ = ticket.split(".")
        if not hmac.compare_digest(ticket, _signed(self._token, issued_ms, nonce)):
            return False
        oldest = max(self._opened_ms, 1000 * (time.time() - LIFE_S))
        self._used = {used: issued for used, issued in self._used.items() if issued >= oldest}
        if ticket in self._used or not issued_ms.isdigit() or int(issued_ms) < oldest:
            return False
        self._used[ticket] = int(issued_ms)
        return True

"""Desktop entries for macOS: a launch agent, an app bundle and a Finder quick action."""

from __future__ import annotations

import os
import plistlib
import shlex
from pathlib import Path

from lanesmith_installer.entries import (
    ACTION,
    AT_LOGIN,
    ICONS,
    IN_FILE_MANAGER,
    IN_MENU,
    NAME,
    Entry,
    File,
)

IDENTIFIER = "local.lanesmith.tray"


def entries(tray: list[str]) -> list[Entry]:
    home = Path.home()
    app = home / f"Applications/{NAME}.app/Contents"
    workflow = home / f"Library/Services/{ACTION}.workflow/Contents"
    agent = {
        "Label": IDENTIFIER,
        "ProgramArguments": [*tray, "--at-login"],
        "RunAtLoad": True,
        "ProcessType": "Interactive",  # other agents get throttled
        "AbandonProcessGroup": True,
    }
    bundle = {
        "CFBundleName": NAME,
        "CFBundleIdentifier": IDENTIFIER,
        "CFBundleExecutable": NAME,
        "CFBundleIconFile": "lanesmith.icns",
        "CFBundlePackageType": "APPL",
        "LSUIElement": True,
        "LSArchitecturePriority": ["arm64"],  # a script would otherwise ask for Rosetta
    }
    service = {
        "NSMenuItem": {"default": ACTION},
        "NSMessage": "runWorkflowAsService",
        "NSRequiredContext": {"NSApplicationIdentifier": "com.apple.finder"},
        "NSSendFileTypes": ["public.item"],
    }
    # In the background: Finder would wait for the tray to quit, and not run a second launch.
    run, detached = shlex.join(tray), ">/dev/null 2>&1 &"
    launcher = os.fsencode(f"#!/bin/sh\n{run} --window {detached}\n")
    steps = _shell_workflow(f'{run} -- "$@" {detached}')
    return [
        File(AT_LOGIN, home / f"Library/LaunchAgents/{IDENTIFIER}.plist", plistlib.dumps(agent)),
        File(IN_MENU, app / "Info.plist", plistlib.dumps(bundle)),
        File(IN_MENU, app / "MacOS" / NAME, launcher, executable=True),
        File(IN_MENU, app / "Resources/lanesmith.icns", (ICONS / "lanesmith.icns").read_bytes()),
        File(IN_FILE_MANAGER, workflow / "Info.plist", plistlib.dumps({"NSServices": [service]})),
        File(IN_FILE_MANAGER, workflow / "document.wflow", plistlib.dumps(steps)),
    ]


def _shell_workflow(script: str) -> dict[str, object]:
    """An Automator document whose one step gets Finder's selection as arguments."""
    strings = {"Container": "List", "Types": ["com.apple.cocoa.string"]}
    action = {
        "ActionBundlePath": "/System/Library/Automator/Run Shell Script.action",
        "ActionName": "Run Shell Script",
        "ActionParameters": {"COMMAND_STRING": script, "inputMethod": 1, "shell": "/bin/sh"},
        "AMAccepts": strings | {"Optional": True},
        "AMProvides": strings,
        "BundleIdentifier": "com.apple.RunShellScript",
        "Class Name": "RunShellScriptAction",
    }
    return {
        "AMDocumentVersion": "2",
        "actions": [{"action": action}],
        "connectors": {},
        "workflowMetaData": {
            "serviceApplicationBundleID": "com.apple.finder",
            "serviceInputTypeIdentifier": "com.apple.Automator.fileSystemObject",
            "serviceOutputTypeIdentifier": "com.apple.Automator.nothing",
            "workflowTypeIdentifier": "com.apple.Automator.servicesMenu",
        },
    }

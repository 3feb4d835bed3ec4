class CrewInThisProcess:
    """A crew of one, for tests of `fill` that would spend their time starting processes."""

    def __init__(self, handlers):
        self._handlers = handlers

    def game_runs(self):
        return False

    def affordable(self):
        return [self]

    def run(self, task, progress):
        return task(self._handlers, progress=progress)

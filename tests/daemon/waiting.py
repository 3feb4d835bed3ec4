import time


def wait_until(condition, patience_s=180):  # a busy machine takes over a minute to load the models
    deadline = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return value

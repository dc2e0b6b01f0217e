import pytest

import setmember as sm


@pytest.fixture
def register():
    """Registers backends and suites for one test, as a notebook would."""

    def add(*backends, suites=()):
        class Plugin:
            @sm.hookimpl
            def setmember_backends(self):
                return backends

            @sm.hookimpl
            def setmember_suites(self):
                return suites

        sm.register(Plugin(), "for one test")

    yield add
    sm.unregister("for one test")

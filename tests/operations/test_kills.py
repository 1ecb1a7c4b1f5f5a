import signal

import pytest

from tests.operations import helpers
from tests.operations.helpers import is_alive, tickets, worker_of
from tests.operations.killing import PHASES, kill_repeatedly
from tests.support import wait_for


def test_nothing_is_lost_to_a_kill_in_any_phase(start_server, home):
    tally = kill_repeatedly(start_server(), home, kills=len(PHASES), seed=1)

    assert set(tally.kills) == set(PHASES)
    assert tally.answers >= 30


def test_a_round_that_the_servers_end_cut_off_runs_after_a_restart(start_server):
    server = start_server()
    helpers.create_project(server.api, "shop", tickets(600), batch=30)
    server.wait_until("shop", "labelling")
    given = helpers.answer_some(server.api, "shop", 30)

    server.kill()
    server.start()

    wait_for(lambda: server.status("shop")["estimate"] is not None)
    assert helpers.human_labels(server.api, "shop") == given


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_worker_is_restarted_and_ends_with_its_server(start_server, ending):
    inherited = signal.signal(ending, signal.SIG_DFL)  # under nohup, the server would ignore it
    server = start_server()
    signal.signal(ending, inherited)
    first = worker_of(server)
    first.kill()
    wait_for(lambda: not is_alive(first))
    second = worker_of(server)

    server.process.send_signal(ending)

    server.process.wait(30)
    wait_for(lambda: not is_alive(second), 20)
    assert "Traceback" not in server.log.read_text()

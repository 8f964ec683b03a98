"""The labelling app: one page in a browser, and the server behind it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from bureau.cli.labelling.app.api import Api
from bureau.cli.labelling.app.proposing import Proposing
from bureau.cli.labelling.app.rounds import Rounds
from bureau.cli.labelling.app.server import AppServer, serving
from bureau.cli.labelling.session import Session
from bureau.files.errors import show
from bureau.files.records import Record
from bureau.jobs.discovery.proposal import proposal_beside


def _label_in(server: AppServer, session: Session) -> None:
    """Serve the session until Ctrl-C, and then bring its output up to date."""
    print("Each label is saved at once. Ctrl-C stops, and updates the output.", flush=True)
    rounds = Rounds(session)
    server.routes = Api(session, rounds).routes()
    rounds.work_until_stopped()
    show(*session.refresh())


def serve(session: Session, port: int) -> None:
    with serving(port, session.work) as server:
        _label_in(server, session)


def serve_proposal(
    labels_file: Path,
    claims: Record,
    port: int,
    opening: Callable[[str], AbstractContextManager[Session]],
) -> None:
    """Serve the editor for proposed labels, and then the job that the user starts from them."""
    proposing = Proposing(labels_file, claims)
    with serving(port, proposal_beside(labels_file).parent) as server:
        server.routes = proposing.routes()
        print(f"Each edit is saved in {labels_file.name} at once. Ctrl-C stops.", flush=True)
        try:
            output = proposing.wait_for_a_job()
        except KeyboardInterrupt:
            return
        server.routes = {}
        show(f"The answers go to {output}. Give that file to `bureau label` to go on later.")
        with opening(str(output)) as session:
            _label_in(server, session)

"""The labelling app: one page in a browser, and the server behind it."""

from bureau.cli.labelling.app.api import Api
from bureau.cli.labelling.app.rounds import Rounds
from bureau.cli.labelling.app.server import AppServer, serving
from bureau.cli.labelling.session import Session
from bureau.files.errors import show


def label_in(server: AppServer, session: Session) -> None:
    """Serve the session until Ctrl-C, and then bring its output up to date."""
    rounds = Rounds(session)
    server.routes = Api(session, rounds).routes()
    rounds.work_until_stopped()
    show(*session.refresh())


def serve(session: Session, port: int) -> None:
    with serving(port, session.work) as server:
        print("Each label is saved at once. Ctrl-C stops, and updates the output.", flush=True)
        label_in(server, session)

"""The folder names of the sections study, each of which joins a method and a model or team."""

SWARM, ORACLE, CASCADE = "swarm", "oracle", "cascade"
TEAMS = (SWARM, ORACLE, CASCADE)
_JOINT = "+"  # The name of a model or policy cannot contain this character.


def entrant(method: str, team: str) -> str:
    return f"{method}{_JOINT}{team}"


def method_and_team(name: str) -> tuple[str, str]:
    method, _, team = name.partition(_JOINT)
    return method, team

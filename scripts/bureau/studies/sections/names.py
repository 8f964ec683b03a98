"""How the sections study names the folder of one method, run by one model or team."""

SWARM, ORACLE, CASCADE = "swarm", "oracle", "cascade"
TEAMS = (SWARM, ORACLE, CASCADE)
_JOINT = "+"  # No model's or policy's name can hold it.


def entrant(method: str, team: str) -> str:
    return f"{method}{_JOINT}{team}"


def method_and_team(name: str) -> tuple[str, str]:
    method, _, team = name.partition(_JOINT)
    return method, team

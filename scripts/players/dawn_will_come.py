"""Dawn Will Come, for make_demo.py: send Dakota to search each day, and shoot what attacks."""

DAKOTA, PACK, CAMP, SEARCH = 6, 4, 48, 2


def choose(labels: dict[str, int]) -> str:
    scene, is_set = labels["scene"], labels["task"] == SEARCH
    needs_meds = labels["health"] <= 3 and labels["meds"]
    if scene == DAKOTA:
        return "right" if is_set else "b"
    if scene == PACK:
        return "a" if needs_meds else "left"
    if scene == CAMP:
        return "right" if needs_meds else "a" if is_set else "left"
    return "a"

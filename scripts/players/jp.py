"""JP, for make_demo.py: jump when the platform is as far off as a jump is long."""


def choose(labels: dict[str, int]) -> str:
    if not labels["x"]:
        return "start"
    away = abs(labels[f"platform_x_{labels['coming']}"] - 76)
    return "a" if 20 < away <= 17 + 7.5 * labels["speed"] else "none"

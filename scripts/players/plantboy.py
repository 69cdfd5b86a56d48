"""PlantBoy, for make_demo.py: line up with a rabbit and shoot it, then water the crop."""

CROP = 80


def choose(labels: dict[str, int]) -> str:
    x, y, coming = labels["x"], labels["y"], []
    for i in range(8):
        at, row, leftwards = (labels[f"rabbit_{key}_{i}"] for key in ("x", "y", "flags"))
        if 16 <= row <= 144 and (gap := at - x if leftwards else x - at) > -8:
            coming.append((gap, row - y, bool(leftwards)))
    for gap, below, _ in coming:
        if gap < 18 and abs(below) < 9:
            return "up" if below >= 0 else "down"
    if labels["blood"]:
        if abs(x - CROP) > 3:
            return "left" if x > CROP else "right"
        return "b" if abs(y - CROP) <= 3 else "up" if y > CROP else "down"
    if not (near := [rabbit for rabbit in coming if rabbit[0] > abs(rabbit[1]) + 24]):
        return "none"
    _, below, leftwards = min(near, key=lambda rabbit: abs(rabbit[1]))
    if abs(below) > 2:
        return "down" if below > 0 else "up"
    if labels["flipped"] == leftwards:
        return "right" if leftwards else "left"
    return "none" if labels["shooting"] else "a"

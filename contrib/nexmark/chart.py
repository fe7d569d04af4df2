"""Draws the speed-ups as an SVG bar chart."""

from math import ceil

_BAR, _LEFT, _TOP, _HEIGHT, _GRID = 32, 40, 40, 220, 5


def svg(title: str, ratios: dict[str, float]) -> str:
    """The last bar is the mean."""
    top = _GRID * ceil(max(ratios.values()) / _GRID + 0.2)
    right, floor = _LEFT + _BAR * len(ratios), _TOP + _HEIGHT

    def y(ratio: float) -> int:
        return round(floor - _HEIGHT * ratio / top)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{right + 12}" height="{floor + 30}" '
        'font-family="sans-serif" font-size="11" text-anchor="middle" fill="#222">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{right // 2}" y="22" font-size="14">{title}</text>',
    ]
    for level in range(0, top + 1, _GRID):
        parts.append(f'<path d="M{_LEFT} {y(level)}H{right}" stroke="#ddd"/>')
        parts.append(f'<text x="{_LEFT - 18}" y="{y(level) + 4}">{level}x</text>')
    for n, (name, ratio) in enumerate(ratios.items()):
        x = _LEFT + _BAR * n + _BAR // 2
        colour = "#c2571a" if n == len(ratios) - 1 else "#2b6cb0"
        parts.append(f'<path d="M{x} {floor}V{y(ratio)}" stroke="{colour}" stroke-width="24"/>')
        parts.append(f'<text x="{x}" y="{y(ratio) - 4}">{ratio:.1f}</text>')
        parts.append(f'<text x="{x}" y="{floor + 16}">{name}</text>')
    return "\n".join([*parts, "</svg>\n"])

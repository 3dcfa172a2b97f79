"""The properties of materials."""

FRICTION = 0.8
"""The coefficient of friction of the floor, and of objects that state none; an estimate."""

MATERIALS = {
    "copper": (36_000.0, 0.1),
    "aluminium": (24_000.0, 0.1),
    "steel": (14_000.0, 0.8),
    "stainless": (7_500.0, 0.3),
    "water": (1_600.0, 0.95),
    "glass": (1_400.0, 0.9),
    "ceramic": (1_400.0, 0.9),
    "plastic": (600.0, 0.9),
    "rubber": (600.0, 0.9),
    "wood": (450.0, 0.9),
}
"""Thermal effusivity [W√s/m²K] as handbooks give it, and an estimate of emissivity."""

"""Images of Red and Blue's memory, as the disassembly says that the game leaves it."""

from gb_pixel_env.games.labels import LabelReader
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.teaching import Teacher

RED = load_profile("pokemon-red")
# Width and height in steps, and the tileset. Map 39, the rival's house, is off the route.
MAPS = {38: (8, 8, 4), 37: (8, 8, 1), 39: (8, 8, 8), 0: (20, 18, 0), 40: (10, 12, 5)}
MAPS |= {12: (20, 36, 0), 1: (40, 36, 0), 42: (8, 8, 2), 41: (14, 8, 6), 13: (20, 72, 0)}
MAPS |= {50: (10, 8, 9), 51: (34, 48, 3), 47: (10, 8, 9)}
FLAGS = {"met_oak": 39, "followed_oak": 0, "asked": 33, "starter": 34, "rival": 35}
FLAGS |= {"parcel": 57, "pokedex": 37, "bug_catcher": 1380}
CHOOSING = "met_oak", "followed_oak", "asked"
POKEDEX = *CHOOSING, "starter", "rival", "parcel", "pokedex"
MAP, BATTLE, OPPONENT, PARTY, FONT_LOADED, WINDOW = 0xD35E, 0xD057, 0xD059, 0xD163, 0xCFC4, 0xFFB0
HIDDEN = 144
# Cursors, as the column and row of their tile.
FIGHT, RUN, YES, NO, CANCEL = (9, 14), (15, 16), (15, 8), (15, 10), (12, 10)
MOVES = [(5, row) for row in range(13, 17)]


class Memory:
    """An image of the game's memory, with a teacher who watches it."""

    def __init__(self, cell, *flags):
        self.bytes = bytearray(0x10000)
        self.reader, self.teacher = LabelReader(RED.labels), Teacher(RED)
        self.people = []
        self.clear().stand(cell).set(*flags)

    def read(self, address, count):
        return bytes(self.bytes[address : address + count])

    def poke(self, values):
        for address, value in values.items():
            self.bytes[address] = value
        return self

    def stand(self, cell, facing=0):
        """People who are off the screen keep their place, but are marked as hidden."""
        self.cell = area, x, y = cell
        width, height, tileset = MAPS[area]
        self.poke({MAP: area, 0xD362: x, 0xD361: y, 0xC109: facing})
        self.poke({0xD367: tileset, 0xD368: height // 2, 0xD369: width // 2})
        self.bytes[0xC112:0xC200:16] = b"\xff" * 15
        for i, (_, person_x, person_y) in enumerate(
            person for person in self.people if person[0] == area
        ):
            self.poke({0xC214 + 16 * i: person_y + 4, 0xC215 + 16 * i: person_x + 4})
            if -4 <= person_x - x <= 5 and abs(person_y - y) <= 4:
                self.bytes[0xC112 + 16 * i] = 0x10
        return self

    def set(self, *flags):
        for flag in flags:
            self.bytes[0xD747 + FLAGS[flag] // 8] |= 1 << FLAGS[flag] % 8
            if flag == "starter":
                self.poke({PARTY: 1, 0xD16D: 20, 0xD18E: 20})
        return self

    def tiles(self, column, row, codes):
        at = 0xC3A0 + 20 * row + column
        self.bytes[at : at + len(codes)] = codes
        return self

    def cursor(self, place):
        return self.tiles(*place, b"\xed")

    def clear(self):
        self.poke({FONT_LOADED: 0, BATTLE: 0, OPPONENT: 0, WINDOW: HIDDEN})
        return self.tiles(0, 0, bytes(360))

    def say(self, words, row=14):
        self.poke({FONT_LOADED: not self.bytes[BATTLE], WINDOW: 0}).tiles(0, 12, b"\x79" * 20)
        self.tiles(0, 13, b"\x7f" * 80)
        return self.tiles(1, row, RED.text.encode(words)) if words else self

    def fight(self, kind, bar, cursor=None, pp=(35, 40, 0, 0)):
        self.clear().poke({BATTLE: kind, OPPONENT: 202 * (kind == 2), WINDOW: 0}).say("")
        self.bytes[0xD02D:0xD031] = pp
        self.tiles(12, 9, bytes(0x63 + min(max(bar - 8 * i, 0), 8) for i in range(6)))
        if cursor in MOVES:  # the box with the move's type and PP ends on the text box's corner
            self.tiles(0, 8, b"\x79").tiles(0, 12, b"\x7d")
        return self.cursor(cursor) if cursor else self

    def end_battle(self):
        """The battle's tiles and window stay until the map is loaded again."""
        return self.poke({BATTLE: 0, OPPONENT: 0})

    def advice(self):
        self.labels = self.reader.read(self)
        return self.teacher.advise(self.labels)

"""Short generated premises, for what labelled news seldom shows: dialogue, conditions, rules and bare answers."""

from functools import cache
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from docjax.records import read_records


class Scene(NamedTuple):
    premise: str
    true: str
    false: str
    question: str = ""


def _choices(text: str) -> list[str]:
    return [each.strip() for each in text.split(",")]


_SLOTS = {
    "ABC": _choices(
        "Maya, Jonas, Priya, Leo, Hannah, Omar, Greta, Felix, Nina, Carlos, Ingrid, Sam, Chloe, Victor, Amara, Ethan,"
        "Rosa, Kenji, Lucy, Martin, Zoe, Derek, Alice, Ivan, Molly, Noah, Tessa, Paul, Irene, Hugo"
    ),
    "vw": _choices(
        "book the table, buy the tickets, bring a cake, call the landlord, send the slides, pick up the kids,"
        "fix the printer, walk the dog, write the report, order pizza, check the budget, drive to the airport,"
        "cook dinner, return the keys, update the website, pay the bill, water the plants, sign the lease"
    ),
    "tu": _choices("on Monday, on Friday, on Saturday, at 6 pm, at 9 am, at noon, next week, tonight, in May, in June"),
    "pq": _choices("library, gym, office, station, market, museum, cinema, clinic, harbour, bakery, stadium, hotel"),
    "xy": _choices("laptop, umbrella, wallet, charger, jacket, passport, bike, camera, notebook, ladder, scarf, map"),
    "OP": _choices("Norvik, Altair Foods, Brightline, Corvo Bank, Helix Labs, Tamar Steel, Quill Media, Osprey Air"),
    "ef": _choices(
        "raise its prices, cut 200 jobs, move abroad, open a new plant, leave the market, hire more staff,"
        "pay a dividend, recall the product, sell its stores, merge with a rival, drop the lawsuit"
    ),
    "RS": _choices("Tenant, Supplier, Licensee, Contractor, Borrower, Customer, Employer, Buyer, Member, Operator"),
    "gh": _choices(
        "sublet the premises, copy the software, assign this contract, alter the equipment, keep the records,"
        "publish the results, use the trademark, end the service, inspect the goods, transfer the deposit"
    ),
    "mn": [str(number) for number in (*range(2, 40), 45, 60, 75, 90, 120, 250, 480)],
    "YZ": [str(year) for year in range(1890, 2024)],
}


@cache
def _templates() -> list[dict[str, Any]]:
    return [record.fields for record in read_records(Path(__file__).with_suffix(".jsonl"), ())]


def scene(random: Random) -> Scene:
    values: dict[str, str] = {}
    for slots, options in _SLOTS.items():
        values |= zip(slots, random.sample(options, len(slots)), strict=True)
    template = random.choice(_templates())
    claims = (random.choice(template[side]) for side in ("true", "false"))
    return Scene(*(text.format_map(values) for text in (template["premise"], *claims, template.get("question", ""))))

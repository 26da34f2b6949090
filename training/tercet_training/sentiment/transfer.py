"""Short texts that the labelled sets lack: single sentences, negations and plain statements."""

import re

from numpy.random import Generator

from tercet_training.sentiment.data import Text

_THINGS = """it,this,that,the food,the service,the staff,the room,the battery,the screen,the sound,\
the quality,the delivery,the product,this phone,this place,the camera,the software,the meal,the hotel,\
the book,the film,the price,the design,the app,our waiter,the coffee,the pizza,customer support"""
_GOOD = """good,great,nice,excellent,tasty,fresh,friendly,helpful,reliable,fast,quick,easy to use,clean,\
comfortable,worth it,worth the money,delicious,amazing,impressive,useful,sturdy,accurate,pleasant,\
attentive,durable,responsive,fun,perfect,polite,intuitive,well made,satisfying,recommended,enjoyable"""
_BAD = """bad,terrible,awful,slow,rude,bland,dirty,flimsy,broken,useless,overpriced,noisy,stale,boring,\
disappointing,unreliable,hard to use,defective,greasy,buggy,poor,a problem,a waste,confusing,soggy,\
uncomfortable,faulty,annoying,difficult,horrible,mediocre,tasteless,undercooked,laggy"""
_LIKING = "like,love,enjoy,recommend,trust,want"
_DISLIKING = "hate,regret,dislike"

_SUBJECTS = """the meeting,the train,the package,the shop,the film,the book,the office,my order,the bus,\
the report,the class,the restaurant,the box,the table,the phone,the invoice,the flight,it,this,the car"""
_FACTS = """is on {day},starts at {n},opens at {n} on {day},arrived on {day},has {n} parts,is in {place},\
was made in {place},is {colour},leaves from {place} at {n},weighs {n} grams,is {n} minutes long,\
comes in {colour} and {colour},is on the second floor,is next to the station,contains {n} items,\
was released in {month},is scheduled for {month},is made of wood,has a door and a window"""
_DOINGS = """went to {place} on {day},bought it in {month},watched it on {day},ordered the {colour} one,\
will call at {n},had lunch at {n},took the bus to {place},moved to {place} in {month},saw the film,\
read the first {n} pages,opened the box,live in {place}"""
_FILLERS = {
    "day": "monday,tuesday,wednesday,thursday,friday,saturday,sunday",
    "month": "january,february,march,april,june,july,september,october,november,december",
    "place": "london,paris,the city,the north,china,the kitchen,town,room 4,germany,the office",
    "colour": "red,blue,green,black,white,grey,brown,yellow",
    "n": "2,3,5,7,9,10,12,30,two,three,four,six,eight,ten",
}


def _pick(rng: Generator, choices: str) -> str:
    return str(rng.choice(choices.split(",")))


def sentences(reviews: list[Text], count: int, rng: Generator) -> list[Text]:
    """Short sentences, each with the label of its whole review, as many positive as negative."""
    pools: tuple[dict[str, None], ...] = ({}, {})
    for review in reviews:
        for sentence in re.split(r"(?<=[.!?])\s+", review.text):
            if 3 <= len(sentence.split()) <= 19:
                pools[review.label][sentence] = None
    picked = []
    for label, pool in enumerate(map(list, pools)):
        picked += [Text(pool[i], label) for i in rng.permutation(len(pool))[: count // 2]]
    return picked


def verdict(rng: Generator) -> Text:
    """A plain or negated opinion."""
    good, negated = rng.random() < 0.5, rng.random() < 0.5
    if rng.random() < 0.15:
        link = _pick(rng, "don't,do not,didn't,did not,never,would not" if negated else ",really,do")
        text = f"i {link} {_pick(rng, _LIKING if good else _DISLIKING)} {_pick(rng, _THINGS)}"
    else:
        links = "is not,isn't,was not,wasn't,was never,is not at all" if negated else "is,was,is very,was so"
        start = f"{_pick(rng, _THINGS)} {_pick(rng, links)}" if rng.random() < 0.9 else "not" * negated
        text = f"{start} {_pick(rng, _GOOD if good else _BAD)}"
    return Text(text + _pick(rng, ",.,.,!"), int(good != negated))


def statement(rng: Generator) -> str:
    """A sentence that leans neither way."""
    subjects, endings = (_SUBJECTS, _FACTS) if rng.random() < 0.7 else ("i,we,they", _DOINGS)
    text = f"{_pick(rng, subjects)} {_pick(rng, endings)}{_pick(rng, ',.,.')}"
    return re.sub(r"\{(\w+)\}", lambda slot: _pick(rng, _FILLERS[slot[1]]), text)

from json import dumps

from offloadlab.grading import catalogue


def main(json: bool) -> int:
    exercises = catalogue.course().values()
    if json:
        print(
            dumps(
                [{"id": each.id, "title": each.title, "languages": each.languages} for each in exercises],
                indent=2,
            )
        )
        return 0
    print(f"{'chapter':>7}  {'exercise':<20} {'languages':<12} title")
    for each in exercises:
        print(f"{each.position[0]:>7}  {each.id:<20} {', '.join(each.languages):<12} {each.title}")
    return 0

"""Stands in for the build jobs of a run, without a builder."""

from support.images import attested, make_image, make_index


def stage_all(registry, tags, only=None, labels=None, docker=False, attest=False, salt=""):
    """Pushes what `vspec tags --json` lists under `staged`, with the labels listed there.

    `only` picks entries, `labels` overrides labels (None removes one), and another `salt` gives
    other digests. Returns {(image, variant, platform): Image}; with `attest`, each is pushed
    inside an index, as buildx does.
    """
    entries = [entry for entry in tags["staged"] if only is None or only(entry)]
    built = {}
    for entry in sorted(entries, key=lambda entry: len(entry["platforms"])):
        cells = [(entry["image"], entry["variant"], platform) for platform in entry["platforms"]]
        if len(cells) > 1:
            if all(cell in built for cell in cells):
                registry.push(entry["ref"], make_index([built[cell] for cell in cells], docker))
            continue
        cell = cells[0]
        if cell not in built:
            stamps = {**entry.get("labels", {}), **(labels or {})}
            stamps = {name: value for name, value in stamps.items() if value is not None}
            built[cell] = make_image(cell[2], stamps, [f"base {cell[2]}", f"{cell} {salt}"], docker)
        registry.push(entry["ref"], attested(built[cell]) if attest else built[cell])
    return built

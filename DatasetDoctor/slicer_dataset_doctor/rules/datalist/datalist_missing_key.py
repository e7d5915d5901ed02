from collections import defaultdict
from collections.abc import Iterator

from ...model.edits import Relist
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual, safe
from ...model.wording import listed
from ..registry import rule


@rule("datalist-missing-key", Severity.ERROR)
def datalist_missing_key(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A datalist or one of its entries lacks a key, or spells it otherwise.

    MONAI and Auto3DSeg need exactly `image` and `label`, and nnU-Net four keys in `dataset.json`.
    Auto3DSeg otherwise stops with "Key `image` of transform `LoadImaged` was missing in the data".

    Example: `{"Image": "a.nii.gz", "label": "b.nii.gz"}`.

    Fix: `clean` writes the right keys where the meaning is plain (safe). An entry without a label is
    kept as unlabelled; one without an image is left out.
    """
    datalist = dataset.dataset.datalist
    if datalist is None:
        return
    alike = defaultdict(list)
    for fault in datalist.key_faults:
        alike[fault.key, fault.spelt, fault.derived].append(fault)
    for (key, spelt, derived), faults in alike.items():
        places = listed(fault.where for fault in faults)
        if spelt is not None:
            message = f'In {places}, "{spelt}" is not a known key. Did you mean "{key}"?'
            fix = safe(Relist(f'Key written as "{key}".'), f'Write the key as "{key}".')
        else:
            message = f'The key "{key}" is missing from {places}.'
            if derived:
                fix = safe(Relist(f'"{key}" worked out from the files.'), f'Work out "{key}" from the files.')
            elif key == "label":
                fix = safe(Relist("Kept as unlabelled."), "Keep the image as unlabelled; add the key to train on it.")
            else:
                fix = manual(f'Add "{key}" with the path of the file.')
        yield Finding(
            message,
            fix,
            f"The trainer stops with a KeyError on {key}.",
            file=datalist.path,
            count=len(faults),
            cases=tuple(dict.fromkeys(fault.case for fault in faults if fault.case)),
            about=(key, spelt or ""),
        )

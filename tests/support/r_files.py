"""Stand-ins for R data files that the shared data does not hold, in the shape of the real ones."""

import numpy as np
import rdata
from rdata.conversion import to_r
from rdata.parser import RObjectType
from rdata.unparser import unparse_file

from sigproof.datasets import emc92, ubels
from support.geo_files import place


def _symbol(name):
    return to_r.build_r_object(RObjectType.SYM, value=to_r.build_r_char(name, encoding="utf-8"))


def _r(value):
    return rdata.conversion.convert_python_to_r_object(value)


def _call(function, *arguments):
    rest = to_r.build_r_list(list(arguments))
    return to_r.build_r_object(RObjectType.LANG, value=(_symbol(function), rest))


def _write(path, name, value):
    content = rdata.conversion.convert_python_to_r_data({name: 0}, file_type="rda")
    content.object.value = (value, content.object.value[1])
    unparse_file(path, content, file_type="rda", compression="gzip")


def write_sysdata(folder, weights):
    """The rdata package cannot write a function, so a pair of (arguments, body) takes its place."""

    def hook(name, weights):
        numbers = [_r(weight) if weight >= 0 else _call("-", _r(-weight)) for weight in weights]
        body = _call(
            "{",
            _call("=", _symbol("name"), _r(name)),
            _call("<-", _symbol("weights"), _call("c", *numbers)),
            _call("<-", _call("names", _symbol("weights")), _call("c", *map(_r, weights.index))),
        )
        return to_r.build_r_object(RObjectType.LIST, value=(_r(None), body))

    hooks = to_r.build_r_object(RObjectType.VEC, value=[hook("OTHER", weights[:3]), hook("EMC92", weights)])
    _write(place(folder, emc92.SYSDATA), ".classifierHookList", hooks)


def write_training_arrays(folder, arrays):
    def attributes(**values):
        return to_r.build_r_list([(_symbol(name), _r(value)) for name, value in values.items()])

    shape = attributes(
        dim=np.array([1, len(arrays)], np.int32), dimnames=[np.array(["probe"]), np.array(arrays)]
    )
    matrix = to_r.build_r_object(RObjectType.REAL, value=np.zeros(len(arrays)), attributes=shape)
    named = to_r.build_r_object(RObjectType.VEC, value=[matrix], attributes=attributes(names="gepwoapex"))
    _write(place(folder, emc92.TRAINING_ARRAYS), "batchCorrectedData", named)


def write_folds(folder, drug, patients, rng):
    def split(patients, letters):
        parts = np.array_split(rng.permutation(patients), len(letters))
        return {f"Fold{letter}": part for letter, part in zip(letters, parts, strict=True)}

    objects = {}
    for outer, held_out in zip(ubels.OUTER_FOLDS, split(patients, "ABC").values(), strict=True):
        training = np.setdiff1d(patients, held_out)
        runs = {run: [split(training, "ABC") for _ in range(12)] for run in ("Run1", "Run2")}
        objects[f"patients{outer}"] = held_out
        objects[f"trainingFolds{outer}"] = runs | {"FinalClassifier": split(training, "AB")}
    rdata.write_rda(place(folder, f"{ubels.REPOSITORY}/{ubels.folds_file(drug)}"), objects)

"""`sigproof calibrate`."""

from pathlib import Path

from sigproof.commands.new_patients import read_new_patients
from sigproof.errors import InputError
from sigproof.signature.file import load_signature, save_signature
from sigproof.signature.matching import mapped


def calibrate(
    signature: Path,
    expression: Path,
    cdf: Path | None,
    output: Path | None,
    batch: str | None,
    layer: str | None,
    feature_map: Path | None,
) -> None:
    output = output or signature.with_stem(f"{signature.stem}-calibrated")
    if output.exists():
        raise InputError(
            f"{output} exists, and a frozen signature is never replaced. Choose another with --output."
        )
    frozen = load_signature(signature)
    values = read_new_patients(frozen, expression, cdf, layer)
    if feature_map:
        values = mapped(values, feature_map)
    try:
        calibrated = frozen.calibrate(values, batch)
    except InputError as error:
        raise InputError(f"{expression}: {error}") from error
    save_signature(calibrated, output)
    record = calibrated.provenance["calibration"]
    print(f"Wrote {output}, calibrated on {record['samples']:,} samples.")
    if record["absent_features"] or record["filled_in"]:
        print(
            f"They lack {record['absent_features']:,} of the signature's {record['features']:,} features. "
            f"These and other gaps take their training mean, and carry {record['filled_in']:.1%} of the score."
        )
    if calibrated.patient_values:
        print(calibrated.patient_values)

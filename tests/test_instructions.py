"""Each form of each instruction, on edge values, against an H100."""

import pytest

from offloadlab.findings import FindingError
from tests import generated, isa


def is_128_bits(form):
    return "b128" in form.name


@pytest.mark.parametrize("family", isa.FAMILIES)
def test_family_matches_the_hardware(device, family):
    forms = [form for form in isa.FAMILIES[family] if not is_128_bits(form)]
    got, recorded = isa.run_forms(forms), isa.recorded(family)
    assert [text for form in forms if (text := isa.describe(form, got[form.name], recorded[form.name]))] == []
    assert device.trace.faults == []


@pytest.mark.parametrize("form", [*filter(is_128_bits, isa.FORMS.values())], ids=lambda form: form.name)
def test_128_bit_registers_are_refused_by_name(device, form):
    with pytest.raises(FindingError, match="b128") as refused:
        isa.run_forms([form])
    assert refused.value.finding.kind == "unsupported"


@pytest.mark.parametrize("seed", range(40))
def test_generated_kernel_matches_oracle_and_hardware(device, seed):
    got, expected = generated.run_seed(seed)
    assert got.tobytes() == expected.tobytes()
    assert generated.digest(got) == generated.recorded()[seed]
    assert device.trace.faults == []

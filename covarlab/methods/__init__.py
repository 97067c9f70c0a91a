"""The methods: arrays in, arrays out. A new one needs a module, and a line in `METHODS`."""

from collections.abc import Iterable

from covarlab.errors import InputError, check_choice
from covarlab.methods.base import Combined, Method
from covarlab.methods.consensus import Consensus, ConsensusESM2
from covarlab.methods.esm import ESM2
from covarlab.methods.mean_field import HpPCA, MfDCA
from covarlab.methods.merged import Merged
from covarlab.methods.mutual_information import MI, MI3D, MI4D, MI4DSampled
from covarlab.methods.presets import Preset
from covarlab.methods.pseudolikelihood import Gremlin, PlmDCA
from covarlab.methods.psicov import Psicov, SlPsicov
from covarlab.models.networks import digests

METHODS: dict[str, type[Method]] = {
    method.name: method
    for method in (
        MI,
        MI3D,
        MI4D,
        MI4DSampled,
        SlPsicov,
        Psicov,
        PlmDCA,
        Gremlin,
        HpPCA,
        MfDCA,
        Merged,
        Consensus,
        ESM2,
        ConsensusESM2,
    )
}
PLAIN_DEFAULTS = ("mi3d", "gremlin", "mfdca")
DEFAULTS = ("consensus", *PLAIN_DEFAULTS)  # for proteins

MethodChoice = str | Method | Iterable[str | Method]


def parameters_of(methods: Iterable[Method]) -> dict[str, str]:
    """A checksum of each file of fitted parameters that these methods use."""
    return digests(sorted({name for method in methods for name in method.parameter_files}))


def resolve(methods: MethodChoice, preset: str | Preset) -> list[Method]:
    """Method objects with every setting filled in, from names or objects; then the methods that they need."""
    chosen: dict[str, Method] = {}
    for method in [methods] if isinstance(methods, str | Method | type) else methods:
        if isinstance(method, type):
            raise InputError(f"{method.__name__} is a class. Call it, as in {method.__name__}(), or give its name.")
        if not isinstance(method, Method):
            check_choice("method", method, METHODS)
            method = METHODS[method]()
        method = method.under(preset)
        if chosen.setdefault(method.label, method) != method:
            raise InputError(f"Two different methods are called {method.label!r}. Give one of them a label.")
    if not chosen:
        raise InputError(f"No method was given. Choose from: {', '.join(METHODS)}.")
    for method in list(chosen.values()):
        if isinstance(method, Combined):
            for name in method.inputs:
                if name not in chosen:
                    chosen |= {needed.label: needed for needed in resolve(name, preset) if needed.label not in chosen}
            method.check_inputs([chosen[name] for name in method.inputs])
    return list(chosen.values())

"""Every method behind one call."""

from runshape.base.flow import Counts, Weights
from runshape.inference.costs import Costs
from runshape.inference.methods import baselines
from runshape.inference.methods.flow_methods import mcf, profi
from runshape.inference.methods.likelihood import likelihood
from runshape.inference.methods.network import Network


def infer_counts(network: Network, weights: Weights, method: str, costs: Costs | None = None) -> Counts:
    """One network serves any number of calls, such as one per slice of time."""
    if method == "profi":
        return profi(network, weights, costs or Costs())
    if method in ("likelihood", "mcf"):
        return {"likelihood": likelihood, "mcf": mcf}[method](network, weights)
    simple = {"propagate": baselines.propagate, "static": baselines.static, "raw": baselines.raw}
    return simple[method](network.graphs, weights)

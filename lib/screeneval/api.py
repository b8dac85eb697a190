"""The library's functions, one for each report."""

from collections.abc import Callable
from inspect import Parameter, Signature, cleandoc
from typing import Any, ParamSpec, TypeVar

from screeneval.analysis.amendment import Amendment
from screeneval.analysis.case_set import AMENDING, CaseSet, CaseSetSettings
from screeneval.analysis.mcnemar import Trial, TrialSettings
from screeneval.analysis.reader_power import PowerSettings, ReaderSizing
from screeneval.analysis.reader_roc import ReaderSettings, ReaderStudy
from screeneval.analysis.sample_size import SizeSettings, Sizing
from screeneval.analysis.srs_simulation import Simulation, SimulationSettings
from screeneval.display.amendment import AmendmentView
from screeneval.display.case_set import CaseSetView
from screeneval.display.mcnemar_exhibits import TrialView
from screeneval.display.reader_exhibits import ReaderView
from screeneval.display.reader_power import PowerView
from screeneval.display.result import Result
from screeneval.display.sample_size_exhibits import SizeView
from screeneval.display.srs_simulation import SimulationView
from screeneval.display.view import View
from screeneval.display.worklists import issued_files
from screeneval.errors import InputError
from screeneval.inputs.key import FORMAT
from screeneval.inputs.settings import Settings
from screeneval.outbox import issue

_P = ParamSpec("_P")
_S = TypeVar("_S", bound=Settings)


def _takes(settings: Callable[_P, _S]) -> Callable[[Callable[[_S], View]], Callable[_P, Result]]:
    """Make a function of settings into one of their parameters, with their signature, help and checks."""
    declared: Any = settings

    def publish(analyse: Callable[[_S], View]) -> Any:
        def function(*unnamed: Any, **given: Any) -> Result:
            if unnamed:
                raise InputError(f"Give every parameter by name, as in {analyse.__name__}(name=value).")
            return Result(analyse(declared.checked(given)), function)

        parameters = declared.parameters().values()
        vars(function).update(
            settings=settings,
            __signature__=Signature([Parameter(p.name, Parameter.KEYWORD_ONLY, default=p.default) for p in parameters]),
        )
        function.__name__ = function.__qualname__ = analyse.__name__
        lines = "\n".join(f"{each.name} : {each.type_name}\n    {each.comment}" for each in parameters)
        function.__doc__ = f"{cleandoc(analyse.__doc__ or '')}\n\nParameters (a Path may be a DataFrame)\n\n{lines}"
        return function

    return publish


@_takes(TrialSettings)
def mcnemar(settings: TrialSettings) -> View:
    """Compare two tests that everyone took, where perhaps only the positives were verified (Schatzkin et al. 1987).

    With a positive on both tests, b on the new one only and c on the old, the ratio is (a + b) / (a + c).
    The result also has `counts`, by pattern and status, and the `effective_counts` that the tests use.

    >>> round(mcnemar(diseased=[10, 21, 24]).true_positive_ratio.value, 3)
    0.912
    """
    return TrialView(Trial(settings))


@_takes(SizeSettings)
def sample_size(settings: SizeSettings) -> View:
    """The fewest people to screen with both tests, by exact power (after Schatzkin et al. 1987).

    The power of N is the sum over m of Binomial(m; N, q) × P(reject | m), where q is the rate of informative cases.

    >>> sample_size(sensitivity_old=0.9, sensitivity_new=0.81, prevalence=0.1).screened
    3404
    """
    return SizeView(Sizing(settings))


@_takes(SimulationSettings)
def srs_simulation(settings: SimulationSettings) -> View:
    """Compare ways to draw a reader study's cases, and find the most precise (after Zur et al. 2015).

    The AUC's variance is the sum over strata of W²S²/n, and is least when n is proportional to W × S. The population
    is your `data`, a binormal model with an `auc`, or else the paper's. The result also has the `strata`.

    >>> srs_simulation(auc=0.85, assessment_correlation=0.6, sizes=[200]).allocation["cancer"]
    105
    """
    return SimulationView(Simulation(settings))


@_takes(PowerSettings)
def reader_power(settings: PowerSettings) -> View:
    """The readers and cases that a reader study needs, and the split plot and mix that take the fewest readings.

    With J readers in g groups, the difference has the variance T/J + Σ W²(S + P g/J)/n (after Hillis, Obuchowski and
    Berbaum 2011). The result also has the power `curves`, the `strata`, and study files for case_set as `attachments`.

    >>> reader_power(auc=0.85, difference=0.05, readers=10).crossed_cases
    110
    """
    return PowerView(ReaderSizing(settings))


@_takes(CaseSetSettings)
def case_set(settings: CaseSetSettings) -> View:
    """Draw a reader study's cases from a registry, and with `issue_to` write their worklists and key.

    One reader's weighted AUC will have the standard error √(Σ W²S²/n), by the stratified form of DeLong's variance.
    The result also has the `strata`, and the `worklists`, which are blinded. `replace`, `withdraw`, `add_readers`
    and `rebuild` amend an issued study, from its key alone.

    >>> import pandas as pd
    >>> case_set(data=pd.DataFrame({"id": range(500), "disease": [1] * 30 + [0] * 470}), size=100).allocation
    {'non-cancer': 70, 'cancer': 30}
    """
    if settings.given(AMENDING):
        amendment = Amendment(settings)
        if settings.issue_to:
            issue(settings.issue_to, issued_files(amendment.issue, amendment.files))
        return AmendmentView(amendment)
    plan = CaseSet(settings)
    if settings.issue_to and plan.issue.design.format == FORMAT:
        issue(settings.issue_to, issued_files(plan.issue, plan.issue.files["file"]))
    return CaseSetView(plan)


@_takes(ReaderSettings)
def reader_roc(settings: ReaderSettings) -> View:
    """The ROC curve and its area from readers' ratings, weighted to the population, and modalities compared.

    The mean of r readers has the variance s²/r + max(C, 0), where C is their mean covariance over the cases
    (Obuchowski-Rockette, with Hillis's degrees of freedom). The result also has each reader's `curves`.

    >>> import pandas as pd
    >>> reader_roc(data=pd.DataFrame({"disease": [0, 0, 1, 1], "rating": [1, 3, 2, 4]})).auc.value
    0.75
    """
    return ReaderView(ReaderStudy(settings))

# ruff: noqa: I001
# "X as X" is how a stub exports a name.
from . import logs as logs, theory as theory
from .arms import Bernoulli as Bernoulli, Bounded as Bounded, Drifting as Drifting
from .arms import Gaussian as Gaussian, RandomGaussian as RandomGaussian
from .arms import Resampled as Resampled, Sampled as Sampled
from .estimators import Weighted as Weighted, two_point as two_point
from .logs.analysis.estimates import contrasts as contrasts, estimate as estimate
from .logs.batches import next_probabilities as next_probabilities
from .logs import read_log as read_log
from .policies import DATS as DATS, DATSClipping as DATSClipping, TSDR as TSDR, TSIPW as TSIPW
from .policies import GuardedDATS as GuardedDATS, TwoPhase as TwoPhase
from .policies import Thompson as Thompson, UCB as UCB, Uniform as Uniform
from .policies.quadrature import prob_best as prob_best
from .simulation import simulate as simulate
from .studies.calibration import coverage as coverage
from .studies.scenarios import scenario as scenario
from .studies.study import sweep as sweep

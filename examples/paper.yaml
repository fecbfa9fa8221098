# Every setting that we had to assume, with our value and what to look for in the paper.
# Edit a copy, and run:   paperlib reproduce -f paper.yaml --out mine
# Unedited, it gives the project's own numbers.

# These values go to each notebook below.
horizon: 10000          # T, the number of rounds in a run
kappa: 1.0              # the factor on the sd of a belief, in the experiments and not the proofs
first_pulls: 1          # how often Algorithm 1 pulls each arm before it scores any round
warmup: 0               # any further rounds at the start that the paper's policies share evenly
batch_size: 1           # the number of rounds between two updates of a policy
eliminate: true         # whether the experiments drop arms, as B.2 suggests
plus_one: true          # whether the variance in Algorithm 1 adds 1 to each squared error
peeking_mean: false     # whether a score's average already includes that round's reward
running_centre: false   # whether each squared error is measured from its own round's estimate
stop_at: 0.95           # how sure of one arm a run must be to count as stopped

ts_sd: known            # what Thompson sampling takes the rewards' sd to be: known, pooled, own or a number
ts_policy: ""           # if it has another form, such as a prior, write it and name it: theirs:PriorTS(4)
betas: [1, 1.5, 2, 2.5, 3, 4]   # the factors over which UCB is tuned
ucb_policy: ""          # if UCB has another form, likewise; of several, the best in each scenario counts
policy_runs: 0          # the runs of those two; with 0, one that plays a run at a time gets only a few

# Each section names a notebook to run, and holds that notebook's own values.
semisynthetic:          # section 4.2
  means: [0, -0.05, 0.15, 0.02, 0.28, 0.2]   # the arms' means, from the A/B test
  sds: [0.32, 0.64, 1.28]                    # the rewards' sd at each signal-to-noise ratio
  gamma: 0.01           # the default share of uniform exploration
  delta: 0.001          # the default threshold of DATS-clipping
  runs: 512             # the number of simulations; more only narrow the intervals

sensitivity:            # section B.2 and Figure 4
  means: [0, -0.05, 0.15, 0.02, 0.28, 0.2]   # as above
  sd: 1.28              # the sd at the low signal-to-noise ratio
  gammas: [0.01, 0.05, 0.1]                  # B.2 states these; put the default first
  deltas: [0.001, 0.01, 0.02]                # likewise
  runs: 512

synthetic:              # the 20 synthetic domains
  arm_counts: [5, 10, 15, 20, 25, 30, 35, 40, 45, 50]   # the numbers of arms
  spreads: [0.5, 0.125] # the sds of the distributions from which the arms' means are drawn
  sd: 1.0               # the rewards' sd
  gamma: 0.01
  delta: 0.001
  runs: 64              # in each domain

"""Answers to the homework, right and wrong, as students write them."""

HEADER = "import numpy as np\nimport torch\nimport torch.nn.functional as F\n"

SAMPLER = """
def sampler(rng, terminal, batches, size, share):
    ends, rest = np.where(terminal == 1)[0], np.where(terminal == 0)[0]
    if len(ends) == 0 or len(rest) == 0:
        return rng.integers(len(terminal), size=(batches, size))
    n = max(1, round(size * share))
    return np.array([np.concatenate([rng.choice(ends, n), rng.choice(rest, size - n)]) for _ in range(batches)])
"""
MODEL_LOSS = """
def model_loss(outputs, targets):
    state = ((outputs[:, :-2] - targets[:, :-2]) ** 2).mean()
    reward = ((outputs[:, -2] - targets[:, -2]) ** 2).mean()
    return state, reward, F.binary_cross_entropy_with_logits(outputs[:, -1], targets[:, -1])
"""
MODEL_STEP = """
def model_step(states, outputs, mean, std):
    x = outputs[:, :-1] * std + mean
    return states + x[:, :-1], x[:, -1], 1 / (1 + np.exp(-outputs[:, -1]))
"""
ADVANTAGE = """
def advantage(rewards, values, terminated, truncated, discount, gae_lambda):
    result, last = np.zeros_like(rewards), 0
    for t in reversed(range(len(rewards))):
        delta = rewards[t] + discount * (1 - terminated[t]) * values[t + 1] - values[t]
        result[t] = last = delta + discount * gae_lambda * (1 - terminated[t]) * (1 - truncated[t]) * last
    return result
"""
A2C_LOSS = """
def a2c_loss(log_probabilities, advantages, values, returns, weights):
    actor = -(weights * log_probabilities * advantages.detach()).sum()
    return actor, (weights * (values - returns) ** 2).sum()
"""
PLANNER = """
def planner(draw, score, rounds):
    plans = draw()
    return plans[:, score(plans).argmax()]
"""
PLANNING_UPDATE = """
def planning_update(value, outcomes, values, step_size, discount):
    target = 0
    for chance, reward, next_state, terminal in outcomes:
        target += chance * (reward + discount * (1 - terminal) * np.max(values[next_state]))
    return value + step_size * (target - value)
"""
PLAIN = {
    "sampler": SAMPLER,
    "model_loss": MODEL_LOSS,
    "model_step": MODEL_STEP,
    "advantage": ADVANTAGE,
    "a2c_loss": A2C_LOSS,
    "planner": PLANNER,
    "planning_update": PLANNING_UPDATE,
}
ALL = HEADER + "".join(PLAIN.values())
BCE = "F.binary_cross_entropy_with_logits(outputs[:, -1], targets[:, -1])"
BEST = "return plans[:, score(plans).argmax()]"
CEM = f"""for _ in range(rounds - 1):
        scores = score(plans)
        elites = plans[:, np.argsort(scores)[-5:]]
        plans = draw(elites)
    {BEST}"""

# exercise, and what to replace in its plain answer
RIGHT = [
    ("sampler", "round(size * share)", "int(np.ceil(size * share))"),
    ("sampler", "np.array([np.concatenate(", "list([rng.permutation(np.concatenate(", "n)]) for", "n)])).tolist() for"),
    ("sampler", "rng.choice(ends, n)", "ends[(rng.random(n) * len(ends)).astype(int)]"),
    ("model_loss", "((outputs[:, -2] - targets[:, -2]) ** 2).mean()", "F.mse_loss(outputs[:, -2:-1], targets[:, -2:-1])"),
    ("model_loss", BCE, "(F.softplus(outputs[:, -1]) - outputs[:, -1] * targets[:, -1]).double().mean()[None]"),
    ("model_loss", "((outputs[:, -2] - targets[:, -2]) ** 2).mean()",
     "((outputs[:, -2:-1] - targets[:, -2]) ** 2).diagonal().mean()"),
    ("model_step", "1 / (1 + np.exp(-outputs[:, -1]))", "torch.sigmoid(torch.tensor(outputs[:, -1]))"),
    ("model_step", "return states + x[:, :-1]", "states += x[:, :-1]\n    return states"),
    ("model_step", "x[:, -1],", "[float(row[-1]) for row in x],"),
    ("advantage", "np.zeros_like(rewards)", "rewards"),
    ("advantage", "np.zeros_like(rewards)", "np.zeros(rewards.shape, np.float64)", "return result", "return result.tolist()"),
    ("advantage", "(1 - truncated[t]) * last", "np.where(truncated[t], 0, last)"),
    ("a2c_loss", "-(weights * log_probabilities * advantages.detach()).sum()", "-log_probabilities @ (weights * advantages.data)"),
    ("a2c_loss", "(weights * (values - returns) ** 2).sum()", "F.mse_loss(values, returns, reduction='none').dot(weights)"),
    ("a2c_loss", "return actor,", "print('debugging')\n    return actor / weights.sum(),"),
    ("planner", BEST, "return max(plans.swapaxes(0, 1), key=lambda plan: score(plan[:, None])[0])"),
    ("planner", BEST, "for _ in range(3):\n        plans = draw(plans[:, np.argsort(-score(plans))[:4]])\n    " + BEST),
    ("planner", BEST, "H, C = plans.shape\n    return plans.T[np.argmax(score(plans))]"),
    ("advantage", "return result", "return np.where(np.cumsum(np.ceil(truncated), 0) > truncated, np.nan, result)"),
    ("model_step", "\ndef", "from numpy import exp\ndef", "np.exp", "exp"),
    ("planner", "plans = draw()", "plans = np.concatenate([draw(), draw()], axis=1)"),
    ("planner", BEST, CEM),
    ("planner", BEST, CEM, "rounds - 1", "rounds"),
    ("planner", BEST, CEM, "rounds - 1", "7", "np.argsort(scores)[-5:]", "np.argpartition(-scores, 10)[:10]"),
    ("planner", BEST, CEM, "rounds - 1", "rounds", BEST, "return elites[:, -1]"),
    ("planner", BEST, CEM, "draw(elites)", "np.array([np.random.choice(row, 37) for row in elites])"),
    ("planning_update", "value + step_size * (target - value)", "(1 - step_size) * value + step_size * target"),
]  # fmt: skip

# the same, and then what the message must say
WRONG = [
    ("sampler", "len(ends) == 0 or", "True or", "no balancing"),
    ("sampler", "size * share", "size / 2", "should have 5.25 terminal rows, not 10"),
    ("sampler", "max(1, round(size * share))", "int(size * share)", "should have 1 terminal rows, not 0"),
    ("sampler", "len(ends) == 0 or", "", "With a replay buffer with no terminal row"),
    ("sampler", "rng.choice(ends, n)", "rng.choice(ends, n, replace=False)", "line 10: return np.array("),
    ("sampler", "rng.choice(ends, n)", "rng.choice(ends[:-1], n)", "far more often"),
    ("sampler", "rng.choice(rest", "np.random.choice(rest", "Draw with rng"),
    ("sampler", "for _ in range(batches)])", "] * batches)", "repeat one another"),
    ("model_loss", "outputs[:, -2] - t", "outputs[:, -2:-1] - t", "(37, 1) was broadcast against a vector (37,)"),
    ("model_loss", "((outputs[:, -2] - targets[:, -2]) ** 2).mean()", "F.mse_loss(outputs[:, -2:-1], targets[:, -2])", "broadcast"),
    ("model_loss", "targets[:, :-2]) ** 2).mean()", "targets[:, :-2]) ** 2).sum()", "is a sum"),
    ("model_loss", "logits(outputs[:, -1]", "logits(outputs[:, -1].sigmoid()", "applied twice"),
    ("model_loss", BCE, f"-{BCE}", "Wrong sign"),
    ("model_loss", "return state,", "return state.detach(),", "wrong gradient"),
    ("model_loss", "return state, reward,", "return state + reward +", "returned one thing; expected state_loss"),
    ("model_loss", BCE, "-(targets[:, -1] * (p := outputs[:, -1].sigmoid()).log() + (1 - targets[:, -1]) * (1 - p).log()).mean()",
     "With logits as large as 200"),
    ("model_step", "states + x", "x", "only the change of state"),
    ("model_step", " * std + mean", "", "still standardised"),
    ("model_step", "np.exp(-", "np.exp(", "Wrong sign"),
    ("model_step", "1 / (1 + np.exp(-outputs[:, -1]))", "outputs[:, -1]", "Apply a sigmoid"),
    ("model_step", "x[:, -1],", "x[:, -1:],", "expected (37,), got (37, 1)"),
    ("model_step", "x[:, -1],", "outputs[:, -2:-1] * std[-1] + mean[-1] + 0 * x[:, -1],", "was broadcast"),
    ("advantage", "(1 - terminated[t]) * values", "(1 - terminated[t]) * (1 - truncated[t]) * values", "time limit is treated as terminal"),
    ("advantage", "    result, last", "    values[-1] = 0\n    result, last", "time limit is treated as terminal"),
    ("advantage", "(1 - terminated[t]) * values", "values", "value after a terminal step is counted"),
    ("advantage", " * (1 - truncated[t])", "", "into the padding"),
    ("advantage", "return result", "return -result", "Wrong sign"),
    ("advantage", "return result", "return result + values[:-1]", "Those are returns"),
    ("advantage", "reversed(range(len(rewards)))", "range(len(rewards))", "should be"),
    ("advantage", "return result", "while True: pass", "still running after"),
    ("a2c_loss", ".detach()", "", "gradient flows through the advantage"),
    ("a2c_loss", "actor = -", "actor = ", "Wrong sign"),
    ("a2c_loss", "(values - returns)", "(values[:, None] - returns)", "was broadcast"),
    ("a2c_loss", "(weights * (values - returns) ** 2).sum()", "F.mse_loss(values, returns)", "ignores the weights"),
    ("a2c_loss", "advantages.detach()", "(returns - values).detach()", "Use the advantages that you are given"),
    ("a2c_loss", "(values - returns)", "(values.detach() - returns)", "does not reach the critic"),
    ("sampler", "size - n)", "size - n, replace=False)", "With a replay buffer smaller than a batch"),
    ("sampler", "    ends, rest", "    rng = np.random.default_rng(0)\n    ends, rest", "A different rng gave the same rows"),
    ("planner", "score(plans).argmax()", "np.maximum(score(plans), 0).argmax()", "With scores that are all negative"),
    ("a2c_loss", ".detach()", ".detach().abs()", "Negative advantages lose their sign"),
    ("a2c_loss", ".detach()", ".detach().clamp(min=0)", "Negative advantages are dropped"),
    ("planner", BEST, CEM, "[-5:]", "[:5]", "leave out the best sequence"),
    ("planner", BEST, CEM, "rounds - 1", "rounds", BEST, "return plans[:, scores.argmax()]", "the best that you tried"),
    ("planner", BEST, CEM, "rounds - 1", "rounds", BEST, "return elites[:, 0]", "the best that you tried"),
    ("planner", "argmax", "argmin", "Wrong sign"),
    ("planner", "plans[:, score(plans).argmax()]", "plans[0, score(plans).argmax()]", "expected (6,), got ()"),
    ("planner", "return plans[:", "return draw()[:", "the best that you tried"),
    ("planner", "score(plans).argmax()", "0", "You scored 0 of the"),
    ("planner", "score(plans)", "score(plans.T)", "score expected action sequences of shape (6, any number), got (37, 6)"),
    ("planning_update", " * (1 - terminal)", "", "value after a terminal outcome is counted"),
    ("planning_update", "np.max", "np.mean", "not their mean"),
    ("planning_update", "chance * (", "1 / len(outcomes) * (", "Weight each outcome by its chance"),
    ("planning_update", "return value + ", "return ", "Add it to the value"),
]  # fmt: skip


def edited(exercise, *edits):
    text = PLAIN[exercise]
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return HEADER + text

"""Dyna: an agent that learns from real episodes, and from episodes that a learned model imagines.

This folder is the whole method behind the Dreampole app, and needs only PyTorch, NumPy and Gymnasium. Run it with
`python -m core.rl.dyna`, or copy it anywhere and run `python -m rl.dyna`. The method is in these, in reading order:

    dyna.py           Dyna               the loop
    rollout.py        rollout            playing episodes, in a real world or an imagined one
    a2c.py            A2C.update         one update of the agent, with advantages.py and losses.py
    buffer.py         balanced_sample    drawing batches of remembered steps
    model_fitting.py  SupervisedTrainer  one update of the world model
    world_model.py    WorldModel.step    imagining a step

The rest is there to look up: config.py, events.py, networks.py, and how actions are sampled in agent.py, actions.py and
distributions.py. Lines and files marked "Extra" are refinements that are off by default. Skip them on a first reading:

    extras.py         switches on units.py, exploration.py and pessimism.py, which let one recipe serve any task
    uncertainty.py    an ensemble's disagreement, and predicted noise
    planning.py       choosing each action by imagining, with no actor

    transition  one step: state, action, reward, next state, and whether it was terminal
    terminal    a step that ends the episode, such as a fall. Being cut off by a time limit is "truncated" instead.
    return      the sum of an episode's rewards
    value       V(s), the sum of rewards to expect from a state on, each discounted by how far off it is
    advantage   how much better an action turned out than its state's value promised
    policy      pi(a | s), the probability of each action in a state: a softmax of the actor's "logits", or a Gaussian
    Protocol    in type hints, anything that has these methods. That is how parts are swapped.

Episodes are NumPy arrays, as Gymnasium's are. They become tensors only where a network learns from them.
In shapes, T counts steps, N episodes played side by side, B rows of a batch, and S the numbers in a state.
"""

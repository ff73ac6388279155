"""Dyna: an agent that learns from real episodes, and from episodes that a learned model imagines.

This folder is the whole method, and needs only PyTorch, NumPy and Gymnasium. Run it with `python -m core.rl.dyna`,
or copy it anywhere and run `python -m rl.dyna`. Read it in this order:

    dyna.py           the loop; its settings are in config.py, and what it yields in events.py
    rollout.py        playing episodes, in a real world or an imagined one
    agent.py          choosing actions, with the networks of networks.py
    a2c.py            one update of the agent, from advantages.py and losses.py
    buffer.py         remembering real steps, and drawing batches of them
    world_model.py    imagining a step
    model_fitting.py  one update of the world model

extras.py, and lines marked "Extra", are refinements that are off by default. Skip them on a first reading.

    transition  one step: state, action, reward, next state, and whether it was terminal
    terminal    a step that ends the episode, such as a fall. Being cut off by a time limit is "truncated" instead.
    return      the sum of an episode's rewards
    value       V(s), the sum of rewards to expect from a state on, each discounted by how far off it is
    policy      pi(a | s), the probability of each action in a state: the softmax of the actor's outputs, or "logits"
    Protocol    in type hints, anything that has these methods. That is how parts are swapped.

Episodes are NumPy arrays, as Gymnasium's are. They become tensors only where a network learns from them.
In shapes, T counts steps, N episodes played side by side, B rows of a batch, and S the numbers in a state.
"""

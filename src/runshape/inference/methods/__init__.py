"""From weights on graphs to consistent counts. `dispatch` picks the method.

Read `network`, then the paper's steps: `flow_methods` (costs, solved by `circulation`), `connect`, `spread`.
Then `likelihood`, `stalls` and `timer`, which are for timer samples, and last `baselines`.
"""

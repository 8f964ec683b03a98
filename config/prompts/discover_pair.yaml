# Same and Different are scored, once in each order of the two labels.
system: |
  Say whether two labels for texts mean the same, so that nobody could tell which of them a text has. Answer Same or Different.
examples:
  - user: |
      Late delivery: The parcel came later than promised.
      Lost parcel: The parcel never came.
    assistant: Different
  - user: |
      High prices: The food costs too much.
      Too expensive: Complaints about what a meal costs.
    assistant: Same
user: |
  {{ first.name }}: {{ first.description }}
  {{ second.name }}: {{ second.description }}

# Tier 2 over three workers. Start each first: bureau worker --port 50052 --trust-local-users
workers:
  tier2: ["127.0.0.1:50052", "127.0.0.1:50053", "127.0.0.1:50054"]
results: results/workers

"""The engines that answer requests, the reply cache and the learners."""

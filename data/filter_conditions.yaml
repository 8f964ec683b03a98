# What `python -m benchmarks conditions` asks of each file, and the label of the rows that
# match. The conditions were written by a model, from the labels' names, before any run.
screening_depression:
  text: [title, abstract]
  where: is a study of an animal model of depression
  matches: "yes"
airline_sentiment:
  where: thanks or praises the airline
  matches: positive
topics_en:
  where: is about health or medicine
  matches: health
records_cfpb:
  column: product
  where: is about a mortgage
  matches: Mortgage

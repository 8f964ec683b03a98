# What `python -m benchmarks unlabelled` tells each job. The lines were written by a model,
# from the labels' names, before any run. A set with no `labels` uses the names alone.
banking77_test: {}
topics_en:
  labels:
    science/technology: science, research, technology and computers
    travel: travel, tourism and advice for visitors
    politics: politics, governments, elections and wars
    sports: sports, athletes and competitions
    health: health, diseases and medicine
    entertainment: entertainment, music, films and television
    geography: geography, landscapes and the regions of the world
topics_pt:
  labels:
    science/technology: ciência, pesquisa, tecnologia e computadores
    travel: viagens, turismo e conselhos para visitantes
    politics: política, governos, eleições e guerras
    sports: esportes, atletas e competições
    health: saúde, doenças e medicina
    entertainment: entretenimento, música, filmes e televisão
    geography: geografia, paisagens e regiões do mundo
airline_sentiment:
  question: What is the sentiment of this tweet to an airline?
  labels:
    negative: a complaint, or anger or disappointment
    neutral: a plain question or remark, with no feeling
    positive: thanks or praise
sms_spam:
  question: Is this text message spam?
  labels:
    ham: an ordinary personal message
    spam: an advertisement, a prize offer or a scam
b2w_recommend:
  question: Would the buyer recommend the product?
  labels:
    "yes": o comprador gostou e recomenda o produto
    "no": o comprador não gostou e não recomenda o produto
records_cfpb:
  column: product
  question: Which financial product is this complaint about?
medical_abstracts:
  question: Which class of disease is this abstract about?
  labels:
    neoplasms: tumours and cancers
    digestive system diseases: diseases of the stomach, intestines, liver and pancreas
    nervous system diseases: diseases of the brain, spinal cord and nerves
    cardiovascular diseases: diseases of the heart and blood vessels
    general pathological conditions: other diseases, symptoms and injuries

# The languages in which Bureau can tell that a filter's condition has no negation. A condition in
# any other language counts as possibly negated, so a language whose negations are affixes of the
# verb, such as Turkish, Korean or Czech, must not be listed. The lists were written by a model.
#
# Each entry of `common` and `negations` is a regular expression for a whole word in lower case.
# letters: the language's alphabet.
# common: words that identify the language. A word that two languages share is listed in both, and
#   one that many share, such as "on" or "da", in none.

# These count in every language, as a condition may mix languages or resemble the wrong one.
anywhere: >-
  ^no(?!-) not cannot never without nothing não nao nunca ningún ninguna? nicht\w* kein(e[mnrs]?)? ohne
  niet geen zonder ikke ikkje inte ekki sans aucune? jamais senza nessun[ao]? nem nincs nie nu fără
  ei eivät ilman değil yok tidak bukan tanpa không hindi sense nije nema

languages:
  English:
    letters: a-zé
    common: >-
      the is are was were been has have had does did about of and or for with from that this
      its news issues? problems? their they who what how when if than as any some someone something
      mentions? asks? says? contains? describes? complains? reports? talks? discusses refers? needs?
      wants? thanks? praises? expresses includes? requests? gives? shows? makes? concerns? sounds?
      looks? seems? written customers? writer author complaints? questions? reviews? spam urgent
      [a-z]{3,}(ing|ed|tions?|sions?|ments?|ness|ity|ly|ery|ous|ful|ive|ble)
    negations: >-
      no(?!-) no-one \w+n't (is|are|was|were|do|does|did|has|have|had|ca|wo|could|would|should)nt
      none neither nor nobody nowhere unless except(ing)? exclud\w+ (other|rather|else)\sthan
      (instead|free|devoid)\sof (apart|aside|free)\sfrom (any|every)\w+\s(but|besides) besides
      lack(s|ed|ing)? fail(s|ed|ing)?\sto omit\w* missing absen(t|ce) avoids? hardly barely scarcely
      refus(es?|ed|ing) den(y|ies|ied) differ\w*\sfrom
      seldom rarely zero off.topic non(?!ce\b|profit)\w* \w+-free (?!wireless|regardless)\w{3,}less
      un(?!der|til|cle\b|employ|i(t|on|v|f|que|x|c|lat))\w{3,}
      ir(relevant|regular|responsible) il(legal|legible) im(possible|polite|proper|personal)
      in(valid|correct|complete|accurate|active|adequate|appropriate|effective|eligible|sufficient)
      in(formal|consistent|applicable|compatible) dis(satisf|lik|agree|approv|honest|pleas)\w*
  Portuguese:
    letters: a-záàâãçéêíóôõúü
    common: >-
      é são está foi tem há um uma dos das ao em com que sobre para por ou fala menciona trata
      pede reclama elogia contém descreve cita relata cliente texto produto entrega \w+(ção|ções)
    negations: >-
      ñ sem nada nenhuma? ninguém ninguem exceto excepto salvo tampouco falta\w* ausen\w+ ausência
      deix\w+\sde omite exclu\w+ (in|im|ir)(satisf|válid|corret|complet|adequad|possív|relevan)\w+
      ilega\w+ des(content|favor|agrad|aprov|necess)\w+
  Spanish:
    letters: a-záéíñóúü
    common: >-
      es son está fue tiene hay el los las del una con que sobre para por y habla menciona trata
      pide queja elogia contiene describe cita cliente texto producto entrega \w+(ción|ciones)
    negations: >-
      no ni sin nada nadie ningun\w* jamás tampoco excepto salvo falta\w* carece\w* ausen\w+ omite
      exclu\w+ (in|im|ir)(satisf|válid|correct|complet|adecuad|posib|relevan)\w+ ilega\w+
      des(content|favor|agrad|aprob)\w+
  French:
    letters: a-zàâæçéèêëîïôœùûü
    common: >-
      est sont le les des du une au aux et avec dans sur pour qui parle mentionne demande contient
      concerne décrit traite plaint texte produit
    negations: >-
      ne n(?=') pas non ni rien nul(le)? guère sauf hors hormis excepté manqu\w+ absen\w+ dépourvu\w*
      exclu\w+ (in|im|ir)(satisf|valid|correct|compl|adéquat|possib|utile)\w* illéga\w+ mécontent\w*
  Italian:
    letters: a-zàèéìòù
    common: >-
      è sono il gli della dello degli delle di che una con parla menziona chiede contiene riguarda
      descrive cliente testo prodotto \w+zion[ei]
    negations: >-
      no non né mai niente nulla neanche nemmeno neppure tranne eccetto salvo priv[aeio] manca\w*
      assen\w+ esclu\w+ (in|im|ir)(soddisf|valid|complet|adeguat|possib|rilevan)\w+ scontent\w
  German:
    letters: a-zäöüß
    common: >-
      ist sind hat der das dem ein eine[mnrs]? und oder über von mit für nach sich um erwähnt enthält
      handelt geht fragt beschreibt betrifft lobt kunde \w{3,}ung(en)?
    negations: >-
      kein\w+ nein niemals niemand\w* nirgend\w+ weder kaum außer ausser ausgenommen fehl(t|en\w*)
      un(?!d\b|ter|ser|fall|fäll|iv)\w{3,} \w{3,}(los|frei)(e[mnrs]?)? irrelevant\w* illegal\w*
  Dutch:
    letters: a-zéëï
    common: is het een zijn heeft van voor gaat noemt vraagt bevat vermeldt beschrijft klacht klant
    negations: >-
      nee niets niks nooit niemand nergens noch behalve ontbre\w+ on(?!der|ze\b|line|tv)\w{3,}
      \w{3,}(loos|loze|vrij)
  Russian:
    letters: a-zа-яё
    common: >-
      о об это что в на с про есть является содержит упоминает\w* говорит\w* касается текст\w*
      клиент\w* жалоб\w+ отзыв\w* \w+(ует|ает|яет)(ся)?
    negations: не\w* ни\w* ня\w+ без\w* бес(?!ед)\w+ кроме помимо вне отсутств\w+ исключ\w+ лиш[её]н\w*
  # These two have no spaces between words.
  Chinese:
    letters: a-z\u4e00-\u9fff
    common: \w*[\u4e00-\u9fff]\w*
    negations: \w*([不没沒无無未勿否莫毋缺除唔冇]|非(?!常|洲)|(?<![类類特区區性级級分识識])[别別]|[以之]外)\w*
  Japanese:
    letters: a-z\u3005\u3040-\u30ff\u4e00-\u9fff
    common: \w*[\u3040-\u30ff]\w*
    negations: \w*(な[いくかしけき]|ません|[ずぬ不無未否欠除]|非(?!常)|以外)\w*

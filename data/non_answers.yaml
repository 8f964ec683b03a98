# Answers which say that there is nothing to say. `bureau discover` gives them a label of their own.
# The lists were written by a model.
#
# Each entry is a regular expression for a text in lower case, with no accents or punctuation, and
# with _ for a space. A text is a non-answer if it consists of up to four entries.

any: n_?a nan null nil x+ 0 dk rf idk ns_?nr blank tbd
English: >-
  no(pe)? none nothing(_(else|really|much|more|at_all|in_particular|specific|special))?
  (i_have_)?nothing(_(else|more|further))?_to_(add|say|report) nothing_comes_to_mind
  no_(comments?|answer|response|opinion|idea|reason|suggestions?|thanks) not_(really|sure|applicable)
  (i_)?(dont|do_not)_(really_)?know (i_)?(cant|cannot)_(think_of_any(thing)?|say) unsure
  did_not_answer (prefer|rather)_not_to_(say|answer) refused at_(the|this)_(moment|time) for_now
Portuguese: >-
  nao nada nenhuma? nada_a_(declarar|acrescentar|dizer) sem_(comentarios?|resposta|opiniao|sugest(ao|oes))
  nao_(sei|se_aplica|tenho|respondeu) no_momento
Spanish: ningun[oa]? no_(lo_)?se no_(aplica|sabe|contesta) sin_(comentarios?|respuesta) nada_que_(anadir|agregar|decir)
French: non rien ras aucune? (je_)?ne_sais_pas rien_a_(dire|signaler|ajouter) (pas_de|sans)_(commentaires?|avis|reponse)
German: nein nichts keine ka keine_(ahnung|angabe|antwort) kein_kommentar (ich_)?weiss_(ich_)?nicht
Italian: niente nulla nessun[oa]? non_(lo_)?so nessun_commento
Dutch: nee niets niks geen nvt geen_(idee|mening|commentaar) weet_(ik_)?niet

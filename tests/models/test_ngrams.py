import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from bureau.models.learners import ngrams

TEXTS = st.lists(st.text("abÇ1 \n.", max_size=20) | st.text(), min_size=1, max_size=5)


@given(TEXTS, TEXTS)
def test_the_features_equal_those_of_scikit_learn(training, others):
    training.append("a word")
    theirs = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    vocabulary = ngrams.vocabulary_of(training)
    columns = {ngram: column for column, ngram in enumerate(vocabulary)}
    features, idf = ngrams.tf_idf(training, columns)
    assert np.allclose(features.toarray(), theirs.fit_transform(training).toarray())
    assert vocabulary == theirs.get_feature_names_out().tolist()
    later = ngrams.tf_idf(others, columns, idf)[0]
    assert np.allclose(later.toarray(), theirs.transform(others).toarray())

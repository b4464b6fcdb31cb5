"""Prints the commonest words of each language, grouped by their dictionary form, as JSON.

Needs: pip install simplemma==2.0.0 wordfreq==3.1.1
"""

import json
from collections import defaultdict

import simplemma
import wordfreq

LANGUAGES = "en de nl sv da fr es it pt ro fi hu tr pl cs ru uk bg el ar hi".split()
WORDS = 10_000

forms = {}
for language in LANGUAGES:
    groups = defaultdict(list)
    for word in wordfreq.top_n_list(language, WORDS):
        if len(word) >= 3 and not any(sign in word for sign in "0123456789'.-"):
            groups[simplemma.lemmatize(word, lang=language).lower()].append(word)
    forms[language] = list(groups.values())
print(json.dumps(forms, ensure_ascii=False))

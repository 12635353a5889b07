import pytest


@pytest.fixture
def count_sent():
    """Makes a link count its commands, by whether they must run only once."""

    def install(link):
        sent, exchange = {False: 0, True: 0}, link.exchange

        def counting(commands, reply_words, *, once, patience):
            sent[once] += len(commands)
            return exchange(commands, reply_words, once=once, patience=patience)

        link.exchange = counting
        return sent

    return install

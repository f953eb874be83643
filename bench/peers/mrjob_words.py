"""Word count on mrjob, with a combiner."""

from mrjob.job import MRJob
from mrjob.protocol import RawProtocol


class Plain(RawProtocol):
    def write(self, key, value):
        return super().write(key, str(value))


class Words(MRJob):
    OUTPUT_PROTOCOL = Plain

    def mapper(self, _, line):
        for word in line.split():
            yield word, 1

    def combiner(self, word, counts):
        yield word, sum(counts)

    reducer = combiner


if __name__ == "__main__":
    Words.run()

package main

import (
	"iter"
	"math"
	"slices"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/mapreduce"
)

func scoreJob() *mapreduce.Job[mapreduce.Pair[Term, int], string, Use, Term, float64] {
	return mapreduce.New("scores", &ByWord{}, &Score{}).
		SortValues().
		File("lengths", "the number of words in each file").
		Param("files", int64(0), "the number of files").
		Share(func(c *di.Container) { di.Provide(c, LoadWordsIn) })
}

// WordsIn is the number of words in each file.
type WordsIn map[string]int

type lengthsFile struct {
	Lengths mapreduce.File `inject:""`
}

// LoadWordsIn reads the output of the step "lengths".
func LoadWordsIn(from lengthsFile) (WordsIn, error) {
	words := WordsIn{}
	for pair, err := range mapreduce.Records[mapreduce.Pair[string, int]](from.Lengths, nil) {
		if err != nil {
			return nil, err
		}
		words[pair.Key] = pair.Value
	}
	return words, nil
}

// Use is a word's share of the words of one file.
type Use struct {
	File  string
	Share float64
}

// ByWord brings together the files that use a word.
type ByWord struct {
	WordsIn WordsIn `inject:""`
}

func (b *ByWord) Map(count mapreduce.Pair[Term, int], emit mapreduce.Emit[string, Use]) error {
	term := count.Key
	emit(term.Word, Use{term.File, float64(count.Value) / float64(b.WordsIn[term.File])})
	return nil
}

// Score weighs each use of a word by how rare the word is.
type Score struct {
	Files int64 `inject:""`
}

func (s *Score) Reduce(word string, all iter.Seq[Use], emit mapreduce.Emit[Term, float64]) error {
	uses := slices.Collect(all)
	rarity := math.Log(float64(s.Files) / float64(len(uses)))
	for _, use := range uses {
		emit(Term{use.File, word}, use.Share*rarity)
	}
	return nil
}

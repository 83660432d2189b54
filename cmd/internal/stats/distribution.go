package stats

import (
	"maps"
	"math"
	"slices"
)

// bucketGrowth makes each bucket 2% wider than the last, so a percentile is within 1% of the true one.
const bucketGrowth = 1.02

// A Distribution holds positive values in buckets of a fixed relative width.
type Distribution struct {
	Count    int
	Min, Max float64
	buckets  map[int]int
}

func bucketOf(value float64) int {
	return int(math.Round(math.Log(max(value, 1e-3)) / math.Log(bucketGrowth)))
}

// Add counts a value.
func (d *Distribution) Add(value float64) {
	d.merge(&Distribution{1, value, value, map[int]int{bucketOf(value): 1}})
}

func (d *Distribution) merge(other *Distribution) {
	if other.Count == 0 {
		return
	}
	if d.Count == 0 {
		d.Min, d.Max, d.buckets = other.Min, other.Max, map[int]int{}
	}
	d.Count, d.Min, d.Max = d.Count+other.Count, min(d.Min, other.Min), max(d.Max, other.Max)
	for bucket, n := range other.buckets {
		d.buckets[bucket] += n
	}
}

// Percentile returns a percentile by nearest rank. The distribution must not be empty.
func (d *Distribution) Percentile(percent int) float64 {
	rank := (d.Count*percent + 99) / 100
	for _, bucket := range slices.Sorted(maps.Keys(d.buckets)) {
		if rank -= d.buckets[bucket]; rank <= 0 {
			return min(max(math.Pow(bucketGrowth, float64(bucket)), d.Min), d.Max)
		}
	}
	return d.Max
}

// Histogram counts the values in n bins from Min to Max, on a logarithmic scale.
func (d *Distribution) Histogram(n int) []int {
	bins, lowest := make([]int, n), bucketOf(d.Min)
	for bucket, count := range d.buckets {
		bins[(bucket-lowest)*n/(bucketOf(d.Max)-lowest+1)] += count
	}
	return bins
}

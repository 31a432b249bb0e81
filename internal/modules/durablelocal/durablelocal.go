// Package durablelocal runs workflows whose progress is kept in a Journal, which another module supplies.
package durablelocal

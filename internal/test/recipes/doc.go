// Package recipes holds, in its tests, the code of docs/recipes.md that needs no other library.
package recipes

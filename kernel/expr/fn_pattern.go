package expr

func patternFunctions() []overload { return nil }

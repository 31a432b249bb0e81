package kernel

// coreControllers serve the kinds that every module knows as Telo.<Name>.
func coreControllers() map[string]Controller {
	return map[string]Controller{
		"Sequence":         Configured(newSequence),
		"Value":            Configured(newValue),
		"OpenUrl":          newURLOpener,
		"TextTranslations": newInert,
		"LogTraceSink":     Configured(newLogTraceSink),
		"ConsoleSink":      Configured(newConsoleSink),
		"FileSink":         Configured(newFileSink),
		"Function":         newFunction,
	}
}

from apps.findings.examining import Detector

DETECTOR = Detector("watches", lambda: "1", lambda reading: ())

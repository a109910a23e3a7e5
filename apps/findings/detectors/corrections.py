from apps.findings.examining import Detector

DETECTOR = Detector("corrections", lambda: "1", lambda reading: ())

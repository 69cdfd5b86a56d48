"""Running long jobs: workers, Ray, output folders, and the stage cache that resumes them."""

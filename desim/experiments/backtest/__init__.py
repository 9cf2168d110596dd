"""A model beside what really happened."""

"""A blend of three classifiers, on the UCI handwritten digits that scikit-learn ships."""

from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from exactune.classification import TunedClassifier

if __name__ == "__main__":
    X, y = load_digits(return_X_y=True)
    X, new_images, y, new_y = train_test_split(X / 16, y, train_size=400, random_state=0)
    models = {
        "logistic": LogisticRegression(),
        "bayes": GaussianNB(var_smoothing=0.1),
        "neighbours": KNeighborsClassifier(),
    }
    blend = TunedClassifier(models, metric="accuracy").fit(X, y)
    print(blend.result_)
    print("Accuracy on new images:")
    for name, model in {"blend": blend, **blend.estimators_}.items():
        print(f"  {name}: {model.score(new_images, new_y):.2%}")
